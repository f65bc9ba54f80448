"""Drivers for the real hosts, and loopback mocks of their model APIs."""
