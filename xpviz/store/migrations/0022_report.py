from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("store", "0021_fill_incidents"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReadyHistogram",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cluster", models.TextField()),
                ("kind", models.TextField()),
                ("composition", models.TextField()),
                ("counts", models.JSONField()),
                ("seconds", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="TreePeriod",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cluster", models.TextField()),
                ("began", models.FloatField()),
                ("ended", models.FloatField(null=True)),
                ("root", models.TextField()),
                ("uid", models.TextField()),
                ("composition", models.TextField()),
                ("ready", models.FloatField(null=True)),
                ("seconds", models.BigIntegerField(null=True)),
                ("deleted", models.BooleanField(db_default=False)),
                ("kind", models.TextField()),
                ("namespace", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Trend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cluster", models.TextField()),
                ("kind", models.TextField()),
                ("namespace", models.TextField()),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                ("step", models.IntegerField()),
                ("data", models.TextField()),
            ],
        ),
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(
                condition=models.Q(("health", "healthy"), _negated=True),
                fields=["cluster", "ended", "began", "namespace", "kind", "health", "root"],
                name="verdict_not_healthy",
            ),
        ),
        migrations.AddIndex(
            model_name="treeperiod",
            index=models.Index(
                fields=["cluster", "root", "ended"], name="store_treep_cluster_47c08c_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="trend",
            index=models.Index(fields=["cluster", "kind"], name="store_trend_cluster_9a3afc_idx"),
        ),
    ]
