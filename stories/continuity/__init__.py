"""The continuity check, which warns of entries that go against what came before."""
