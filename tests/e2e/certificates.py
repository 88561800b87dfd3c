"""Certificates as a site's own authority would issue them."""

import subprocess

from harness import program


def issue(folder, name, authority=None, covers="IP:127.0.0.1"):
    """Makes a certificate, signed by `authority` or by itself."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    signer = ["-CA", authority[0], "-CAkey", authority[1]] if authority else []
    subprocess.run(
        [
            *(program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", *signer),
            *("-subj", f"/CN={name}", "-addext", f"subjectAltName={covers}"),
            *("-out", certificate, "-keyout", key),
        ],
        check=True,
        capture_output=True,
    )
    return certificate, key
