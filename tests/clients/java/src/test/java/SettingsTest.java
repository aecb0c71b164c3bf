import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.lenswork.Job;
import dev.lenswork.TransformServer;
import dev.lenswork.UnavailableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @ParameterizedTest
    @CsvSource({
        "127.0.0.1:1, http://127.0.0.1:1",
        "localhost, http://localhost:2229",
        "[::1]:7, http://[::1]:7",
        "http://localhost:8/, http://localhost:8",
        "HTTPS://localhost, https://localhost:443"
    })
    void anAddressIsUnderstood(String written, String meant) {
        try (var server = new TransformServer(written)) {
            assertEquals("TransformServer[" + meant + "]", server.toString());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ":2229", "localhost:port", "localhost:70000", "ftp://localhost", "localhost/v1", "a b"})
    void aWrongAddressIsRefused(String written) {
        Checks.assertRefused("`" + written + "` is not a server's address", () -> new TransformServer(written));
    }

    @Test
    void aTokenIsNeverShown() {
        var builder = TransformServer.builder("localhost:1");
        try (var server = builder.token("s3cret\n").build()) {
            var shown = List.of(
                    builder,
                    server,
                    server.channel(),
                    new Job(server),
                    Checks.assertRefused("the token", () -> builder.token("s3cret\u00e9")),
                    Checks.assertRefused("has no user", () -> new TransformServer("https://me:s3cret@localhost")));
            assertFalse(shown.toString().contains("s3cret"), shown.toString());
        }
    }

    @Test
    void theWrongSchemeOrAuthorityIsExplained() {
        String plain = System.getProperty("lenswork.server");
        String secure = System.getProperty("lenswork.secure");
        // This one has the default timeout, which it must not wait for.
        assertUnavailable("certificate is not trusted", TransformServer.builder(secure));
        assertUnavailable(
                "use http://",
                TransformServer.builder(plain.replace("http:", "https:")).timeout(Duration.ofSeconds(1)));
        assertUnavailable(
                "use https://",
                TransformServer.builder(secure.replace("https:", "http:")).timeout(Duration.ofSeconds(1)));
    }

    private static void assertUnavailable(String words, TransformServer.Builder settings) {
        try (var server = settings.build()) {
            Checks.assertSays(words, assertThrows(UnavailableException.class, server::getProcessMaps));
        }
    }

    @Test
    void aWrongAuthorityOrTimeoutIsRefused(@TempDir Path folder) throws IOException {
        Path empty = Files.createFile(folder.resolve("empty.pem"));
        var secure = TransformServer.builder("https://localhost:1");
        Checks.assertRefused("has no certificate", secure.authority(empty)::build);
        Checks.assertRefused("absent.pem", secure.authority(folder.resolve("absent.pem"))::build);
        Checks.assertRefused(
                "use https://", TransformServer.builder("localhost:1").authority(empty)::build);
        Checks.assertRefused("more than zero", () -> secure.timeout(Duration.ZERO));
    }
}
