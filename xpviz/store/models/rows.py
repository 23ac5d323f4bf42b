"""What all of a cluster's rows share."""

from django.db import models


class Row(models.Model):
    cluster = models.TextField()

    class Meta:
        abstract = True
