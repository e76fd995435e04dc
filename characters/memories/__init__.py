"""Views and API endpoints that read and change one character's memories."""
