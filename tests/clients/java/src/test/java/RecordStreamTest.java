import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lenswork.TransformedRecord;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class RecordStreamTest extends WithFakeServer {
    @Test
    void itAsksForNothingUntilARecordIsWanted() throws Exception {
        try (var records = job.streamResultStepData(1, "rows", true)) {
            assertNull(fake.reads.poll(200, TimeUnit.MILLISECONDS));
            var ids = CompletableFuture.supplyAsync(
                    () -> records.map(TransformedRecord::id).toList());
            fake.reads.take().heartbeat().rows().rows("a").breakOff();
            fake.reads.take().rows("b").end();
            assertEquals(List.of("a", "b"), ids.get());
        }
    }

    @Test
    void aPausedStreamHoldsTheServerBackButNoOtherCall() throws Exception {
        String megabyte = "x".repeat(1 << 20);
        FakeServer.Read paused;
        try (var records = job.streamResultData(1, true)) {
            var first = CompletableFuture.supplyAsync(() -> records.iterator().next());
            paused = fake.reads.take().rows("a");
            assertEquals("a", first.get().id());
            for (int sent = 0; staysOrBecomesReady(paused); sent++) {
                assertTrue(sent < 32, "the client takes rows that nobody has asked for");
                paused.rows(megabyte);
            }

            var other = job.getResultDataAsync(2, true);
            fake.reads.take().rows(megabyte, megabyte, megabyte).end();
            assertEquals(3, other.get(10, TimeUnit.SECONDS).count());
            assertFalse(paused.cancelled.isDone());
        }
        paused.cancelled.get();
    }

    @Test
    void closingFromAnotherThreadIsNotTakenForTheEnd() throws Exception {
        var records = job.streamResultData(1, true);
        var count = CompletableFuture.supplyAsync(records::count);
        fake.reads.take().rows("a");
        records.close();
        Checks.failureOf(count, CancellationException.class);
    }

    private static boolean staysOrBecomesReady(FakeServer.Read read) throws InterruptedException {
        for (int look = 0; look < 30 && !read.answers.isReady(); look++) {
            Thread.sleep(10);
        }
        return read.answers.isReady();
    }
}
