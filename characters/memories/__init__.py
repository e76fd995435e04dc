"""The Memories tab and the routes that read and change one character's memories."""
