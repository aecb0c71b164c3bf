package dev.lenswork;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.lenswork.v1.CatalogServiceGrpc;
import dev.lenswork.v1.GetServerInfoRequest;
import io.grpc.Context;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/**
 * One thing that a caller asked for, done in as many calls as it takes, one after another. It holds the client's only
 * retry loop.
 */
final class Operation {
    /** Unbounded, since callers' own stages run here and may block. Idle threads go away. */
    static final Executor THREADS = Executors.newCachedThreadPool(task -> {
        var thread = new Thread(task, "lenswork");
        thread.setDaemon(true);
        return thread;
    });

    private static final long FIRST_PAUSE_NANOS = Duration.ofMillis(50).toNanos();
    private static final long LONGEST_PAUSE_NANOS = Duration.ofSeconds(2).toNanos();

    private final Connection connection;
    private final Context.CancellableContext scope = Context.ROOT.withCancellation();
    private volatile long progressedAt;
    private volatile long pauseNanos;

    Operation(Connection connection) {
        this.connection = connection;
    }

    Duration timeout() {
        return connection.timeout;
    }

    /** Ends the call under way, and all retries. */
    void end() {
        scope.close();
    }

    <Q, A> Call<Q, A> open(MethodDescriptor<Q, A> method) {
        requireAlive();
        return Call.open(connection, scope, method);
    }

    /** Makes a unary call that is safe to repeat. */
    <Q, A> CompletableFuture<A> ask(MethodDescriptor<Q, A> method, Q request) {
        return retry(() -> askOnce(method, request));
    }

    /** Waits until the server answers, and then makes one attempt at a unary call that is not safe to repeat. */
    <Q, A> CompletableFuture<A> askOnceReachable(MethodDescriptor<Q, A> method, Q request) {
        return ask(CatalogServiceGrpc.getGetServerInfoMethod(), GetServerInfoRequest.getDefaultInstance())
                .thenCompose(info -> askOnce(method, request));
    }

    <Q, A> CompletableFuture<A> askOnce(MethodDescriptor<Q, A> method, Q request) {
        return open(method).sendLast(request).receiveOnly();
    }

    /** Repeats an attempt while its failures are transient, until the timeout has passed without progress. */
    <T> CompletableFuture<T> retry(Supplier<CompletableFuture<T>> attempt) {
        progressed();
        return persist(attempt);
    }

    /** Starts the timeout and the back-off anew. */
    void progressed() {
        progressedAt = System.nanoTime();
        pauseNanos = FIRST_PAUSE_NANOS;
    }

    void requireAlive() {
        if (scope.isCancelled()) {
            throw new CancellationException("the call was ended by its caller");
        }
        if (connection.channel.isShutdown()) {
            throw new IllegalStateException("the TransformServer of " + connection.address + " is closed");
        }
    }

    private <T> CompletableFuture<T> persist(Supplier<CompletableFuture<T>> attempt) {
        return Futures.attempt(attempt).exceptionallyCompose(failure -> {
            requireAlive();
            long nanosLeft = NANOSECONDS.convert(timeout()) - (System.nanoTime() - progressedAt);
            if (nanosLeft <= 0 || !Failures.isTransient(Failures.unwrap(failure))) {
                return failedFuture(failure);
            }
            return pause(nanosLeft).thenCompose(rested -> persist(attempt));
        });
    }

    private CompletableFuture<Void> pause(long mostNanos) {
        // Random, so that the callers of a restarted server do not all come back at once.
        long nanos = Math.min(mostNanos, ThreadLocalRandom.current().nextLong(pauseNanos / 2, pauseNanos));
        pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS);
        return CompletableFuture.runAsync(() -> {}, CompletableFuture.delayedExecutor(nanos, NANOSECONDS, THREADS));
    }
}
