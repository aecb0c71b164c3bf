package dev.lenswork;

import java.util.Collections;
import java.util.Iterator;
import java.util.Spliterator;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The source of a lazy stream of records. It holds one chunk, and asks for the next when that is used up. */
final class RecordStream implements Spliterator<TransformedRecord> {
    private final Operation operation;
    private final Supplier<CompletableFuture<ResultReader>> opener;
    private @Nullable CompletableFuture<ResultReader> reader;
    private Iterator<TransformedRecord> chunk = Collections.emptyIterator();
    private boolean hasEnded;

    private RecordStream(Operation operation, Supplier<CompletableFuture<ResultReader>> opener) {
        this.operation = operation;
        this.opener = opener;
    }

    static Stream<TransformedRecord> of(Operation operation, Supplier<CompletableFuture<ResultReader>> opener) {
        return StreamSupport.stream(new RecordStream(operation, opener), false).onClose(operation::end);
    }

    @Override
    public boolean tryAdvance(Consumer<? super TransformedRecord> action) {
        if (!hasEnded && !chunk.hasNext()) {
            fetch();
        }
        if (!hasEnded) {
            action.accept(chunk.next());
        }
        return !hasEnded;
    }

    private void fetch() {
        operation.requireAlive();
        if (reader == null) {
            reader = opener.get();
        }
        try {
            chunk = Futures.await(reader.thenCompose(ResultReader::next)).iterator();
        } catch (RuntimeException failure) {
            // After an interrupt a chunk is still on its way, and reading on would skip it.
            operation.end();
            throw failure;
        }
        hasEnded = !chunk.hasNext();
    }

    /** Splitting would read ahead without bounds. */
    @Override
    public @Nullable Spliterator<TransformedRecord> trySplit() {
        return null;
    }

    @Override
    public long estimateSize() {
        return Long.MAX_VALUE;
    }

    @Override
    public int characteristics() {
        return ORDERED | NONNULL | IMMUTABLE;
    }
}
