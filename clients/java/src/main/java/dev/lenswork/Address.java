package dev.lenswork;

import java.net.URI;
import java.net.URISyntaxException;

/** Where a server listens. */
record Address(String host, int port, boolean isSecure) {
    private static final int DEFAULT_PORT = 2229;

    static Address parse(String text) {
        if (text.matches("(?s).*[@?#].*")) {
            // Not quoted, since it may hold a secret.
            throw new InvalidInputException("an address has no user or query; give a token to the builder's `token`");
        }
        boolean hasScheme = text.contains("://");
        try {
            URI uri = new URI(hasScheme ? text : "http://" + text);
            boolean isSecure = "https".equalsIgnoreCase(uri.getScheme());
            int port = uri.getPort() >= 0 ? uri.getPort() : isSecure ? 443 : hasScheme ? 80 : DEFAULT_PORT;
            boolean isHttp = isSecure || "http".equalsIgnoreCase(uri.getScheme());
            if (isHttp && uri.getHost() != null && uri.getPath().matches("/?") && port > 0 && port <= 65_535) {
                return new Address(uri.getHost(), port, isSecure);
            }
        } catch (URISyntaxException malformed) {
            // Reported below, with the forms that are right.
        }
        throw new InvalidInputException(
                "`" + text + "` is not a server's address; write HOST:PORT, http://HOST:PORT or https://HOST:PORT");
    }

    @Override
    public String toString() {
        return (isSecure ? "https://" : "http://") + host + ":" + port;
    }
}
