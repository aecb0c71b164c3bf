package dev.lenswork;

import dev.lenswork.v1.ErrorReason;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The chunks of an output that is being read into memory.
 *
 * <p>Once they are many they are held softly, so an output too large for the heap is dropped and reported. Otherwise
 * an {@link OutOfMemoryError} would strike any thread, and on one of gRPC's it looks like a server that is silent.
 */
final class Chunks {
    /** A chunk takes up to about 10 MiB of heap, so this many leave most of it free. */
    private static final long FEW = Runtime.getRuntime().maxMemory() / (32 << 20);

    /** Keeps a small output safe in a JVM that is tuned to clear soft references early. */
    private @Nullable List<List<TransformedRecord>> whileFew = new ArrayList<>();

    private final SoftReference<List<List<TransformedRecord>>> chunks = new SoftReference<>(whileFew);
    private final long jobId;
    private int rows;

    Chunks(long jobId) {
        this.jobId = jobId;
    }

    void add(List<TransformedRecord> chunk) {
        held().add(chunk);
        rows = Math.addExact(rows, chunk.size());
        if (held().size() > FEW) {
            whileFew = null;
        }
    }

    List<TransformedRecord> join() {
        List<TransformedRecord> all = new ArrayList<>(rows);
        held().forEach(all::addAll);
        return all;
    }

    private List<List<TransformedRecord>> held() {
        List<List<TransformedRecord>> held = chunks.get();
        if (held == null) {
            String message = "the JVM's memory ran out after " + rows + " rows of job " + jobId
                    + "; read them with streamResultData or streamResultStepData, or raise -Xmx";
            throw LensworkException.of(ErrorReason.ERROR_REASON_LIMIT_EXCEEDED_VALUE, message, null)
                    .about(jobId);
        }
        return held;
    }
}
