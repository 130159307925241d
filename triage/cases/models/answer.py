"""What a child worked out about a case's outputs when a page first asked: a comparison, or an explanation."""

from django.db import models

from .case import Case


class CachedAnswer(models.Model):
    """Only a cache. It goes with its case, and is replaced when the outputs or our code have changed."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    question = models.CharField(max_length=64)  # a hash of what was asked
    basis = models.CharField(max_length=64)  # a hash of the outputs and of the code that answered
    data = models.BinaryField()  # compressed JSON

    class Meta:
        db_table = "cases_keptanswer"
        constraints = [models.UniqueConstraint(fields=["case", "question"], name="one_answer_each")]
