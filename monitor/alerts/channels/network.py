"""Verified TLS, and connection failures put into words that hold no secret."""

import ssl
from pathlib import Path

from monitor.errors import InputError


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Verifies certificate and host name against the system's authorities, or only `ca_file`."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        reason = (
            "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        )
        raise InputError(f"ca_file: cannot use {ca_file}: {reason}") from None


def describe_failure(error: BaseException, timeout: float) -> str:
    """Why an exchange broke off. A library's own text is left out: it may quote the address."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, TimeoutError):
            return f"no complete answer within {timeout:g} s"
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"the server's certificate was refused ({cause.verify_message}); "
                "for a private authority set ca_file"
            )
        if isinstance(cause, ssl.SSLError):
            return f"TLS failed ({cause.reason}); check that the port expects TLS"
        if isinstance(cause, OSError) and cause.strerror:
            return f"the connection failed: {cause.strerror}"
        cause = cause.__cause__ or cause.__context__
    return f"the exchange broke off ({type(error).__name__})"
