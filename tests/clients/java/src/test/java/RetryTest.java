import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lenswork.LensworkException;
import dev.lenswork.UnavailableException;
import dev.lenswork.v1.ErrorReason;
import io.grpc.Status;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class RetryTest extends WithFakeServer {
    private static final List<String> MEGABYTE_LINES = Collections.nCopies(40, "x".repeat(1 << 20));

    @Override
    Duration timeout() {
        return Duration.ofSeconds(1);
    }

    @Test
    void aBrokenReadResumesAtItsOffsetUnderOneId() throws Exception {
        var records = job.getResultDataAsync(1, true);
        var first = fake.reads.take();
        first.heartbeat().rows("a", "b").heartbeat().rows("c").breakOff();
        var second = fake.reads.take();
        second.rows("d").end();

        assertEquals(List.of("a", "b", "c", "d"), Checks.ids(records.get()));
        assertEquals(first.request.toBuilder().setOffset(3).build(), second.request);
        assertNotEquals("", first.request.getReadId());
    }

    @Test
    void progressKeepsAReadGoingPastTheTimeout() throws Exception {
        var records = job.getResultDataAsync(1, false);
        for (int row = 0; row < 5; row++) {
            var read = fake.reads.take();
            Thread.sleep(250);
            read.rows("" + row).breakOff();
        }
        fake.reads.take().rows().end();
        assertEquals(List.of("0", "1", "2", "3", "4"), Checks.ids(records.get()));
    }

    @Test
    void aWaitLongerThanTheTimeoutSurvivesABreak() throws Exception {
        var records = job.getResultDataAsync(1, true);
        var waiting = fake.reads.take().heartbeat();
        Thread.sleep(1300);
        waiting.breakOff();
        fake.reads.take().rows("a").end();
        assertEquals(List.of("a"), Checks.ids(records.get()));
    }

    @Test
    void retriesWithoutProgressBackOffAndEnd() throws Exception {
        var records = job.getResultDataAsync(7, true);
        int attempts = 0;
        while (!records.isDone()) {
            var read = fake.reads.poll(10, TimeUnit.MILLISECONDS);
            if (read != null) {
                attempts++;
                read.rows().breakOff();
            }
        }
        var failure = Checks.failureOf(records, UnavailableException.class);
        Checks.assertSays("127.0.0.1:" + fake.port() + " failed: the link broke", failure);
        assertEquals(OptionalLong.of(7), failure.jobId());
        assertTrue(attempts >= 2 && attempts <= 8, attempts + " attempts");
    }

    @Test
    void aServerThatFallsSilentIsGivenUp() throws Exception {
        var records = job.getResultDataAsync(1, true);
        var read = fake.reads.take().rows("a");
        Checks.assertSays("has not answered for 1.0 s", Checks.failureOf(records, UnavailableException.class));
        read.cancelled.get();
    }

    @Test
    void aLastingErrorIsNotRetried() throws Exception {
        var records = job.getResultDataAsync(1, true);
        fake.reads.take().answers.onError(Status.PERMISSION_DENIED.asException());
        assertEquals(
                ErrorReason.ERROR_REASON_PERMISSION_DENIED,
                Checks.failureOf(records, LensworkException.class).reason());
        assertNull(fake.reads.poll());
    }

    @Test
    void aMissingRowIsAnError() throws Exception {
        var records = job.getResultDataAsync(1, true);
        fake.reads.take().rows("a").skipRow().rows("c").end();
        Checks.assertSays("row 2 where row 1 was due", Checks.failureOf(records, LensworkException.class));
    }

    @Test
    void aSlowUploadOutlastsTheTimeoutAndIsSentAgainUnderOneId() throws Exception {
        var id = job.startArrAsync("Low", "", "echo", MEGABYTE_LINES, "");
        var first = fake.uploads.take();
        var opening = first.takePart();
        for (int part = 0; part < 13; part++) {
            Thread.sleep(100);
            first.takePart();
        }
        first.breakOff();
        var second = fake.uploads.take();
        assertTrue(opening.equals(second.takePart()));
        second.accept(5);

        assertEquals(5, id.get());
        assertNotEquals("", opening.getOptions().getRequestId());
    }

    @Test
    void aServerThatComesBackIsFoundAtOnce() throws Exception {
        int port = fake.port();
        fake.close();
        assertFalse(server.ping());
        fake = new FakeServer(port);
        assertTrue(server.ping());
    }
}
