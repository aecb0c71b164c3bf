package dev.lenswork;

import io.grpc.Context;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** What {@link CompletableFuture} lacks. */
final class Futures {
    private Futures() {}

    /** The blocking form of every call. */
    static <T> T await(CompletableFuture<T> future) {
        try {
            return future.get();
        } catch (InterruptedException interrupted) {
            future.cancel(false);
            Thread.currentThread().interrupt();
            throw new CancellationException("the thread was interrupted while it waited for the server");
        } catch (ExecutionException failed) {
            if (failed.getCause() instanceof Error error) {
                throw error;
            }
            RuntimeException failure = (RuntimeException) failed.getCause();
            if (failure instanceof LensworkException) {
                // Made on another thread, whose stack says nothing about the caller's program.
                failure.fillInStackTrace();
            }
            throw failure;
        }
    }

    /** Puts what {@code work} throws into its future. */
    static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> work) {
        return CompletableFuture.completedFuture(work).thenCompose(Supplier::get);
    }

    /** The target's stages run outside the ended call's gRPC context, which would cancel any calls that they make. */
    static <T> void forward(CompletableFuture<T> source, CompletableFuture<T> target) {
        source.whenComplete((value, failure) -> Context.ROOT.run(() -> {
            if (failure == null) {
                target.complete(value);
            } else {
                target.completeExceptionally(Failures.unwrap(failure));
            }
        }));
    }
}
