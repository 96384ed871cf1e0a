#!/bin/sh
# Makes ca.crt, ca.key, server.crt and server.key in this folder, with all that strict verification demands.
# An authority that is already here is kept, so run it again to renew the broker's certificate or to add a name.
set -eu
[ $# -gt 0 ] || { echo "usage: $0 NAME_OR_ADDRESS...  (each way in which the boxes name the broker)" >&2; exit 2; }
umask 077
names=
for name; do
    case $name in *:*) kind=IP ;; *[!0-9.]*) kind=DNS ;; *) kind=IP ;; esac
    names=${names:+$names,}$kind:$name
done
new() {
    openssl req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 3650 \
        -addext subjectKeyIdentifier=hash "$@"
}
[ -e ca.key ] || new -subj "/CN=floorwatch broker authority" -keyout ca.key -out ca.crt \
    -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign,cRLSign
new -subj "/CN=broker" -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key \
    -addext authorityKeyIdentifier=keyid -addext "subjectAltName=$names" -addext basicConstraints=critical,CA:FALSE \
    -addext keyUsage=critical,digitalSignature -addext extendedKeyUsage=serverAuth
chmod 644 ca.crt server.crt
openssl verify -x509_strict -CAfile ca.crt server.crt
