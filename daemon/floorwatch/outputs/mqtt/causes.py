"""Why a broker could not be connected to, in words that say what to change. Each follows "the broker at HOST"."""

import ssl

from paho.mqtt.reasoncodes import ReasonCode

from floorwatch.config import Mqtt

# By OpenSSL's X509_V_ERR numbers. From 3.13 on, Python verifies strictly, and so demands most of these.
FAULTS = {
    62: "its certificate does not name mqtt.host in subjectAltName",
    64: "its certificate does not name mqtt.host's address in subjectAltName",
    79: "its authority's certificate lacks basicConstraints = critical, CA:TRUE, or keyUsage = keyCertSign",
    85: "its certificate lacks authorityKeyIdentifier",
    86: "its authority's certificate lacks subjectKeyIdentifier",
    89: "its authority's certificate has a basicConstraints that is not marked critical",
    92: "its authority's certificate lacks keyUsage = critical, keyCertSign",
}
OLD_PROTOCOL = 'set version = "3.1.1" under [mqtt]'


def of_tls_failure(error: ssl.SSLError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError) and (fault := FAULTS.get(error.verify_code)):
        return f'{fault}; docs/install.md has a recipe under "Certificates for a broker"'
    return f"{error}; check mqtt.tls, mqtt.ca_file and the clock"


def of_refusal(config: Mqtt, reason: ReasonCode) -> tuple[str, str]:
    """A code and words, for a broker that answered the connection with a no."""
    if reason == "Unsupported protocol version" and config.version == "5":
        return "broker_down", f"does not speak MQTT 5; {OLD_PROTOCOL}"
    if reason in ("Bad user name or password", "Not authorized"):
        return "broker_login", f"refused the login ({reason}); check mqtt.username and the password"
    return "broker_login", f"refused the connection ({reason})"


def of_closing_at_once(config: Mqtt) -> str:
    """Some brokers hang up on what they do not understand, without an answer."""
    guesses = [] if config.tls else ["if it expects TLS, set tls = true"]
    guesses += [f"if it does not speak MQTT 5, {OLD_PROTOCOL}"] if config.version == "5" else []
    return "; ".join(["closed the connection without an answer", *guesses])
