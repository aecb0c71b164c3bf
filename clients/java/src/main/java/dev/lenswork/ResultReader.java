package dev.lenswork;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.lenswork.v1.ErrorReason;
import dev.lenswork.v1.GetResultStepDataRequest;
import dev.lenswork.v1.GetResultStepDataResponse;
import dev.lenswork.v1.JobServiceGrpc;
import dev.lenswork.v1.ResultChunk;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads one output, a chunk when asked. A broken stream resumes at the first row that has not come. */
final class ResultReader {
    /** The longest that a server stays silent on a stream that waits for its job. */
    private static final Duration HEARTBEAT = Duration.ofSeconds(20);

    /** A call that waits this long before it breaks was healthy, not refused. */
    private static final Duration HEALTHY_WAIT = Duration.ofSeconds(1);

    private final Operation operation;
    private final GetResultStepDataRequest request;
    private final String separator;
    private @Nullable Call<GetResultStepDataRequest, GetResultStepDataResponse> call;
    private @Nullable Layout layout;
    private long offset;

    ResultReader(Operation operation, GetResultStepDataRequest request, String separator) {
        this.operation = operation;
        this.request =
                request.toBuilder().setReadId(UUID.randomUUID().toString()).build();
        this.separator = separator;
    }

    CompletableFuture<TransformedRecords> readAll() {
        return next().thenCompose(first -> collect(first, new Chunks(request.getJobId())));
    }

    /** Gives the next records, of which there is at least one unless the output has ended. */
    CompletableFuture<List<TransformedRecord>> next() {
        return operation.retry(this::receive).whenComplete((records, failure) -> {
            if (failure != null && Failures.unwrap(failure) instanceof LensworkException known) {
                known.about(request.getJobId());
            }
        });
    }

    private CompletableFuture<TransformedRecords> collect(List<TransformedRecord> chunk, Chunks earlier) {
        if (chunk.isEmpty()) {
            return completedFuture(new TransformedRecords(request.getJobId(), layout(), earlier.join()));
        }
        earlier.add(chunk);
        return next().thenCompose(following -> collect(following, earlier));
    }

    private CompletableFuture<List<TransformedRecord>> receive() {
        if (call == null) {
            // GetResultData is this call with no step named.
            call = operation
                    .open(JobServiceGrpc.getGetResultStepDataMethod())
                    .sendLast(request.toBuilder().setOffset(offset).build());
        }
        var current = call;
        boolean isWaiting = request.getWait() && layout == null;
        long askedAt = System.nanoTime();
        return current.receive(isWaiting ? operation.timeout().plus(HEARTBEAT) : operation.timeout())
                .whenComplete((reply, failure) -> {
                    if (failure != null) {
                        call = null;
                    }
                    if (isWaiting && current.isAccepted() && System.nanoTime() - askedAt > HEALTHY_WAIT.toNanos()) {
                        operation.progressed();
                    }
                })
                .thenCompose(this::take);
    }

    private CompletableFuture<List<TransformedRecord>> take(Optional<GetResultStepDataResponse> reply) {
        if (reply.isEmpty()) {
            return completedFuture(List.of());
        }
        ResultChunk chunk = reply.get().getChunk();
        if (chunk.getSchemaCount() > 0) {
            layout = new Layout(chunk.getSchemaList(), separator);
        } else if (chunk.getRecordsCount() == 0) {
            // A heartbeat. The schema is no progress, since every attempt begins with it.
            operation.progressed();
        }
        if (chunk.getRecordsCount() == 0) {
            return receive();
        }
        if (chunk.getOffset() != offset) {
            throw serverFault("row " + chunk.getOffset() + " where row " + offset + " was due");
        }
        offset += chunk.getRecordsCount();
        Layout shared = layout();
        return completedFuture(chunk.getRecordsList().stream()
                .map(record -> new TransformedRecord(shared, record))
                .toList());
    }

    private Layout layout() {
        if (layout == null) {
            throw serverFault("results without their fields");
        }
        return layout;
    }

    private static LensworkException serverFault(String what) {
        return LensworkException.of(ErrorReason.ERROR_REASON_INTERNAL_VALUE, "the server sent " + what, null);
    }
}
