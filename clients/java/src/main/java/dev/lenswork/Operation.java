package dev.lenswork;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.lenswork.v1.CatalogServiceGrpc;
import dev.lenswork.v1.GetServerInfoRequest;
import dev.lenswork.v1.GetServerInfoResponse;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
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
    private volatile Metadata headers = new Metadata();
    private volatile long progressedAt;
    private volatile long pauseNanos;

    Operation(Connection connection) {
        this.connection = connection;
    }

    /** For the caller's own thread, which has its trace. Later calls are made on others. */
    Operation joinTrace() {
        headers = connection.traceHeaders();
        return this;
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
        return Call.open(connection, scope, method, headers);
    }

    /** Makes a unary call that is safe to repeat. */
    <Q, A> CompletableFuture<A> ask(MethodDescriptor<Q, A> method, Q request) {
        return retry(() -> askOnce(method, request));
    }

    /**
     * Waits until the server answers, and then makes one attempt at a unary call that is not safe to repeat. One that is
     * refused for overload does not count, since nothing of it was done.
     */
    <Q, A> CompletableFuture<A> askOnceReachable(MethodDescriptor<Q, A> method, Q request) {
        progressed();
        return persist(() -> reach().thenCompose(info -> askOnce(method, request)), Failures::isOverload);
    }

    <Q, A> CompletableFuture<A> askOnce(MethodDescriptor<Q, A> method, Q request) {
        return open(method).sendLast(request).receiveOnly();
    }

    /** Repeats an attempt while its failures are transient, until the timeout has passed without progress. */
    <T> CompletableFuture<T> retry(Supplier<CompletableFuture<T>> attempt) {
        progressed();
        return persist(attempt, Failures::isTransient);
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

    private CompletableFuture<GetServerInfoResponse> reach() {
        var request = GetServerInfoRequest.getDefaultInstance();
        return persist(() -> askOnce(CatalogServiceGrpc.getGetServerInfoMethod(), request), Failures::isTransient);
    }

    private <T> CompletableFuture<T> persist(Supplier<CompletableFuture<T>> attempt, Predicate<Throwable> isPassing) {
        return Futures.attempt(attempt).exceptionallyCompose(failure -> {
            requireAlive();
            long nanosLeft = NANOSECONDS.convert(timeout()) - (System.nanoTime() - progressedAt);
            Throwable cause = Failures.unwrap(failure);
            long leastNanos = NANOSECONDS.convert(Failures.retryDelay(cause));
            if (nanosLeft <= leastNanos || !isPassing.test(cause)) {
                return failedFuture(failure);
            }
            return pause(leastNanos, nanosLeft).thenCompose(rested -> persist(attempt, isPassing));
        });
    }

    private CompletableFuture<Void> pause(long leastNanos, long mostNanos) {
        // Random, so that the callers of a restarted or overloaded server do not all come back at once.
        var random = ThreadLocalRandom.current();
        long asked = leastNanos + random.nextLong(leastNanos / 4 + 1);
        long nanos = Math.min(mostNanos, Math.max(asked, random.nextLong(pauseNanos / 2, pauseNanos)));
        pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS);
        return CompletableFuture.runAsync(() -> {}, CompletableFuture.delayedExecutor(nanos, NANOSECONDS, THREADS));
    }
}
