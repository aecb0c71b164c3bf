import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.lenswork.Input;
import dev.lenswork.Job;
import dev.lenswork.TransformServer;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PausedReaderTest {
    /** Of a server with a `client_timeout` of a second. */
    private static final String URL = System.getProperty("lenswork.impatient");

    private static boolean hasGivenUpARead() throws IOException {
        try (var metrics = URI.create(URL + "/metrics").toURL().openStream()) {
            return new String(metrics.readAllBytes(), StandardCharsets.UTF_8)
                    .contains("method=\"GetResultStepData\",code=\"unavailable\"");
        }
    }

    @Test
    void aReaderWhomTheServerGivesUpGetsEveryRowOnce() throws Exception {
        List<String> ids =
                IntStream.rangeClosed(1, 24_000).mapToObj(Integer::toString).toList();
        try (var server = new TransformServer(URL)) {
            var job = new Job(server);
            var records = job.streamResultData(job.start("many", Input.query(List.of())), true)
                    .iterator();
            var seen = new ArrayList<>(List.of(records.next().id()));
            while (!hasGivenUpARead()) {
                Thread.sleep(100);
            }
            // By then the connection has been closed as idle, too.
            Thread.sleep(2000);
            records.forEachRemaining(record -> seen.add(record.id()));
            assertEquals(ids, seen);
        }
    }
}
