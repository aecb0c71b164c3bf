import dev.lenswork.Job;
import dev.lenswork.TransformServer;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a fake server, and a client of it. */
abstract class WithFakeServer {
    FakeServer fake;
    TransformServer server;
    Job job;

    Duration timeout() {
        return Duration.ofSeconds(60);
    }

    @BeforeEach
    void connect() throws IOException {
        fake = new FakeServer(0);
        // A JVM's first call is slow, so it must not be one with a short timeout.
        try (var patient = fake.client(Duration.ofSeconds(60))) {
            patient.getJob(1);
        }
        server = fake.client(timeout());
        job = new Job(server);
    }

    @AfterEach
    void disconnect() {
        server.close();
        fake.close();
    }
}
