import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lenswork.TransformedRecords;
import io.grpc.Context;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class FuturesTest extends WithFakeServer {
    @Test
    void cancellingEndsTheCall() throws Exception {
        var records = job.getResultDataAsync(1, true);
        var read = fake.reads.take();
        records.cancel(false);
        read.cancelled.get();
        assertNull(fake.reads.poll(200, TimeUnit.MILLISECONDS));
    }

    @Test
    void soDoesTheCallersOwnTimeout() throws Exception {
        var records = job.getResultDataAsync(1, true);
        var read = fake.reads.take();
        Checks.failureOf(records.orTimeout(1, TimeUnit.MILLISECONDS), TimeoutException.class);
        read.cancelled.get();
    }

    @Test
    void aCancelledUploadIsNeverClosedAsIfWhole() throws Exception {
        var id = job.startArrAsync("Low", "", "echo", Collections.nCopies(40, "x".repeat(1 << 20)), "");
        var upload = fake.uploads.take();
        upload.takePart();
        id.cancel(false);
        upload.cancelled.get();
        Checks.failureOf(upload.completed, RuntimeException.class);
    }

    @Test
    void anInterruptEndsABlockingCall() throws Exception {
        var wasStillInterrupted = new CompletableFuture<Boolean>();
        var caller = new Thread(() -> {
            try {
                job.getResultData(1, true);
            } catch (CancellationException expected) {
                wasStillInterrupted.complete(Thread.interrupted());
            }
        });
        caller.start();
        var read = fake.reads.take();
        caller.interrupt();
        read.cancelled.get();
        assertTrue(wasStillInterrupted.get());
    }

    @Test
    void closingTheServerEndsItsCalls() throws Exception {
        var records = job.getResultDataAsync(1, true);
        fake.reads.take();
        server.close();
        Checks.assertSays("is closed", Checks.failureOf(records, IllegalStateException.class));
        assertThrows(IllegalStateException.class, server::ping);
    }

    @Test
    void waitingFuturesHoldNoThreads() throws Exception {
        int threadsBefore = Thread.getAllStackTraces().size();
        List<CompletableFuture<TransformedRecords>> waiting = new ArrayList<>();
        List<FakeServer.Read> reads = new ArrayList<>();
        for (int id = 0; id < 300; id++) {
            waiting.add(job.getResultDataAsync(id, true));
            reads.add(fake.reads.take());
        }
        int added = Thread.getAllStackTraces().size() - threadsBefore;
        assertTrue(added < 30, added + " more threads");

        reads.forEach(read -> read.rows("" + read.request.getJobId()).end());
        for (int id = 0; id < waiting.size(); id++) {
            assertEquals(List.of("" + id), Checks.ids(waiting.get(id).get()));
        }
    }

    @Test
    void aStageMayBlockAndMakeGrpcCallsOfItsOwn() throws Exception {
        var stage = job.getResultDataAsync(1, true)
                .thenApply(records ->
                        List.of(server.getJob(1).isDone(), Context.current().isCancelled()));
        fake.reads.take().rows().end();
        // Not get(), which might run the stage on this thread.
        while (!stage.isDone()) {
            Thread.sleep(10);
        }
        assertEquals(List.of(false, false), stage.get());
    }
}
