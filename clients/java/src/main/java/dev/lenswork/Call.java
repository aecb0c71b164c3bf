package dev.lenswork;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/**
 * One gRPC call, as futures. Nothing is received until it is asked for, and no wait is endless. Each step must be
 * complete before the next begins.
 */
final class Call<Q, A> extends ClientCall.Listener<A> {
    private final Connection connection;
    private final Context.CancellableContext scope;
    private final ClientCall<Q, A> call;
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile CompletableFuture<Void> ready = new CompletableFuture<>();
    private volatile CompletableFuture<Optional<A>> received = new CompletableFuture<>();
    private volatile boolean isAccepted;

    private Call(Connection connection, Context.CancellableContext scope, MethodDescriptor<Q, A> method) {
        this.connection = connection;
        this.scope = scope;
        this.call = connection.newCall(method);
    }

    static <Q, A> Call<Q, A> open(
            Connection connection, Context parent, MethodDescriptor<Q, A> method, Metadata headers) {
        Context.CancellableContext scope = parent.withCancellation();
        Context previous = scope.attach();
        try {
            var opened = new Call<>(connection, scope, method);
            // gRPC takes over what it is given.
            var own = new Metadata();
            own.merge(headers);
            opened.call.start(opened, own);
            return opened;
        } finally {
            scope.detach(previous);
        }
    }

    /** Sends a message. The future completes once there is room for another. */
    CompletableFuture<Void> send(Q message) {
        call.sendMessage(message);
        var room = new CompletableFuture<Void>();
        ready = room;
        if (call.isReady()) {
            room.complete(null);
        }
        return watch(room, connection.timeout);
    }

    Call<Q, A> sendLast(Q message) {
        call.sendMessage(message);
        call.halfClose();
        return this;
    }

    /** Gives the next message, or nothing if the call has ended well. */
    CompletableFuture<Optional<A>> receive(Duration longestSilence) {
        var next = new CompletableFuture<Optional<A>>();
        received = next;
        call.request(1);
        return watch(next, longestSilence);
    }

    /** Gives the answer of a call that has just one, once the call has ended well. */
    CompletableFuture<A> receiveOnly() {
        return receive(connection.timeout)
                .thenCompose(answer -> receive(connection.timeout).thenApply(end -> answer.orElseThrow()));
    }

    /** Whether the server has taken the call on. */
    boolean isAccepted() {
        return isAccepted;
    }

    @Override
    public void onHeaders(Metadata headers) {
        isAccepted = true;
    }

    @Override
    public void onReady() {
        ready.complete(null);
    }

    @Override
    public void onMessage(A message) {
        received.complete(Optional.of(message));
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        scope.close();
        if (status.isOk()) {
            closed.complete(null);
        } else {
            closed.completeExceptionally(Failures.of(status, trailers, connection.address));
        }
        releaseWaiters();
    }

    private void releaseWaiters() {
        Futures.forward(closed, ready);
        Futures.forward(closed.thenApply(end -> Optional.empty()), received);
    }

    private <T> CompletableFuture<T> watch(CompletableFuture<T> step, Duration longestSilence) {
        if (closed.isDone()) {
            releaseWaiters();
        }
        // Async, to keep callers' stages off the JVM's one timer thread.
        return step.orTimeout(NANOSECONDS.convert(longestSilence), NANOSECONDS)
                .exceptionallyComposeAsync(failure -> abandon(failure, longestSilence), Operation.THREADS);
    }

    private <T> CompletableFuture<T> abandon(Throwable failure, Duration silence) {
        scope.close();
        if (failure instanceof TimeoutException) {
            String seconds = silence.toMillis() / 1000.0 + " s";
            throw new UnavailableException(connection.address + " has not answered for " + seconds, failure);
        }
        return CompletableFuture.failedFuture(failure);
    }
}
