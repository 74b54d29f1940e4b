"""Ping an outside watcher, which is the only thing that can notice a dead machine."""

import logging
from datetime import datetime

from monitor.alerts.channels.http import outcome_of, request
from monitor.alerts.channels.network import describe_failure
from monitor.errors import InputError
from monitor.settings.secrets import read_url
from monitor.settings.service import Service

TIMEOUT_SECONDS = 10

logger = logging.getLogger(__name__)


def heartbeat_url(service: Service) -> str | None:
    given = service.heartbeat_url, service.heartbeat_url_env, service.heartbeat_url_file
    return read_url("heartbeat_url", *given)


def ping(service: Service, now: datetime) -> bool:
    """Whether nothing more is owed: the watcher has heard, or there is none."""
    try:
        if (url := heartbeat_url(service)) is None:
            return True
        problem = outcome_of(request("GET", url, timeout=TIMEOUT_SECONDS), now).error
    except InputError as error:
        problem = str(error)
    except Exception as error:
        problem = describe_failure(error, TIMEOUT_SECONDS)
    if problem:
        logger.warning("the heartbeat was not taken: %s", problem)
    return not problem
