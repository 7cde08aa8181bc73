"""Certificates: writing them, and checking them. See docs/certificates.md."""
