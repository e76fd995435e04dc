from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memories", "0006_dates_and_links")]
    operations = [migrations.RemoveField(model_name="remembrance", name="links")]
