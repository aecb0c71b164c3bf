package dev.lenswork;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.lenswork.v1.ExportExamplesRequest;
import dev.lenswork.v1.ExportExamplesResponse;
import dev.lenswork.v1.ResultChunk;
import dev.lenswork.v1.ReviewServiceGrpc;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One attempt at reading a review's examples. A broken one cannot resume, since decisions may change the rows. */
final class Examples {
    private final Operation operation;
    private final long jobId;
    private final Call<ExportExamplesRequest, ExportExamplesResponse> call;
    private final Chunks chunks;
    private Layout layout = new Layout(List.of(), "");

    private Examples(Operation operation, ExportExamplesRequest request) {
        this.operation = operation;
        jobId = request.getJobId();
        call = operation.open(ReviewServiceGrpc.getExportExamplesMethod()).sendLast(request);
        chunks = new Chunks(jobId);
    }

    static CompletableFuture<TransformedRecords> read(Operation operation, ExportExamplesRequest request) {
        return operation.retry(() -> new Examples(operation, request).collect());
    }

    private CompletableFuture<TransformedRecords> collect() {
        return call.receive(operation.timeout()).thenCompose(reply -> {
            if (reply.isEmpty()) {
                return completedFuture(new TransformedRecords(jobId, layout, chunks.join()));
            }
            ResultChunk chunk = reply.get().getChunk();
            if (chunk.getSchemaCount() > 0) {
                layout = new Layout(chunk.getSchemaList(), "");
            }
            chunks.add(chunk.getRecordsList().stream()
                    .map(record -> new TransformedRecord(layout, record))
                    .toList());
            return collect();
        });
    }
}
