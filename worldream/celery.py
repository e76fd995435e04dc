import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "worldream.settings")

app = Celery("worldream")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # The web server's threads must find this app too.
