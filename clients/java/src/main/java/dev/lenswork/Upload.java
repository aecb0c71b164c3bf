package dev.lenswork;

import dev.lenswork.v1.JobOptions;
import dev.lenswork.v1.JobServiceGrpc;
import dev.lenswork.v1.UploadJobRequest;
import dev.lenswork.v1.UploadJobResponse;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;

/** Sends a job's input as fast as the server takes it. After a break it begins again, under the same request id. */
final class Upload {
    static final int PART_BYTES = 1 << 20;

    /** An input that can be read from its start any number of times. */
    interface Source {
        Parts open();
    }

    /** At least one part, even of an empty input. */
    interface Parts extends Iterator<UploadJobRequest> {
        default void close() {}
    }

    private final Operation operation;
    private final JobOptions options;
    private final Source source;
    private long furthestPart;

    Upload(Operation operation, JobOptions options, Source source) {
        this.operation = operation;
        this.options = options;
        this.source = source;
    }

    /** Gives the job's id. */
    CompletableFuture<Long> send() {
        return operation.retry(this::attempt).thenApply(UploadJobResponse::getJobId);
    }

    private CompletableFuture<UploadJobResponse> attempt() {
        Parts parts = source.open();
        return Futures.attempt(() -> sendFrom(0, parts, operation.open(JobServiceGrpc.getUploadJobMethod())))
                .whenComplete((answer, failure) -> parts.close());
    }

    private CompletableFuture<UploadJobResponse> sendFrom(
            long index, Parts parts, Call<UploadJobRequest, UploadJobResponse> call) {
        // Sending again what was sent before is no progress, or a link that always breaks would be tried for ever.
        if (index > furthestPart) {
            furthestPart = index;
            operation.progressed();
        }
        UploadJobRequest part =
                index == 0 ? parts.next().toBuilder().setOptions(options).build() : parts.next();
        if (!parts.hasNext()) {
            return call.sendLast(part).receiveOnly();
        }
        return call.send(part).thenComposeAsync(room -> sendFrom(index + 1, parts, call), Operation.THREADS);
    }
}
