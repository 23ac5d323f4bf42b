import time

import pytest
from django.core.management import call_command

from tests.support.server import eventually
from xpviz.features.alerts import tasks
from xpviz.features.alerts.sending import Sender
from xpviz.server import schedule
from xpviz.store import pruning


def test_one_process_runs_the_schedule_with_no_broker(monkeypatch):
    cutoffs, sent = [], []
    monkeypatch.setattr(pruning, "prune", lambda before: cutoffs.append(before))
    monkeypatch.setattr(pruning, "trusted_time", time.time)
    monkeypatch.setattr(tasks, "send_alerts", lambda: sent.append(True))
    monkeypatch.setattr(tasks, "sender", Sender())
    with schedule.on_threads(first_wait=0):
        eventually(lambda: cutoffs and sent)
    assert len(cutoffs) == 1


def test_a_temporary_history_is_pruned_and_sends_no_alert():
    assert list(schedule.intervals(with_alerts=False)) == [schedule.prune_history]


@pytest.mark.django_db
def test_the_migrations_match_the_models(capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out
