"""What to tell a user whose proxy settings the HTTP library refuses."""


def proxy_advice(error: Exception) -> str:
    """The error's own text is left out, as it can quote the proxy's password."""
    variables = "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY"
    if isinstance(error, ImportError):
        return f"{variables} names a SOCKS proxy. Run `pip install socksio`, or unset the variable."
    return f"{variables} must look like http://HOST:PORT or socks5://HOST:PORT."
