"""Reads a novel or a story: who is in it, who speaks each quotation, and who is there to hear."""
