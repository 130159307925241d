"""The Celery app. Its one task tells a worker to look for work; what there is to do, the database knows."""

from celery import Celery
from django.conf import settings
from kombu.common import Broadcast

# Celery's Django fixup would put the working directory, perhaps a folder of someone's reproducers, on sys.path.
app = Celery("corotriage", broker=settings.BROKER_URL or "memory://localhost/", fixups=[])

# Every worker hears every ring, since only it knows whether it has the toolchain and a free slot.
BELL = Broadcast("corotriage")

app.conf.update(
    task_queues=[BELL],
    task_default_queue="corotriage",
    task_ignore_result=True,
    accept_content=["json"],
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_connection_timeout=2,
    worker_prefetch_multiplier=0,  # any other value stalls the in-memory transport
    worker_hijack_root_logger=False,
)
if settings.BROKER_URL:
    app.conf.broker_transport_options = {
        "socket_connect_timeout": 2,
        "socket_timeout": 2,  # or a Redis that hangs would keep every upload waiting
        "socket_keepalive": True,
        "max_retries": 0,
    }
else:
    app.conf.broker_transport = "triage.site.transport:Transport"
    app.conf.worker_enable_remote_control = False
