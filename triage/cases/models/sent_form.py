"""A form that has been acted on, so that sending it again does nothing."""

from django.db import models


class SentForm(models.Model):
    digest = models.CharField(primary_key=True, max_length=64)
    led_to = models.TextField(blank=True)
    sent_at = models.DateTimeField(auto_now_add=True)
