package dev.lenswork;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The gRPC channel to one server, which all calls share. */
final class Connection {
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    private static final Metadata.Key<String> TRACEPARENT =
            Metadata.Key.of("traceparent", Metadata.ASCII_STRING_MARSHALLER);

    /** Finds a connection that died without a word, so that its calls move to a new one. */
    private static final long KEEP_ALIVE_SECONDS = 20;

    final Address address;
    final Duration timeout;
    final ManagedChannel channel;
    private final Supplier<@Nullable String> traceparent;

    Connection(
            Address address,
            String token,
            @Nullable Path authority,
            Duration timeout,
            Supplier<@Nullable String> traceparent) {
        this.traceparent = traceparent;
        this.address = address;
        this.timeout = timeout;
        var headers = new Metadata();
        if (!token.isEmpty()) {
            headers.put(AUTHORIZATION, "Bearer " + token);
        }
        channel = Grpc.newChannelBuilderForAddress(address.host(), address.port(), credentials(address, authority))
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .executor(Operation.THREADS)
                .disableRetry()
                .keepAliveTime(KEEP_ALIVE_SECONDS, SECONDS)
                .keepAliveTimeout(KEEP_ALIVE_SECONDS, SECONDS)
                // A chunk is as large as its largest row.
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .build();
    }

    /** Does some work, whose calls end as soon as the returned future is done, whoever completes it. */
    <T> CompletableFuture<T> perform(Function<Operation, CompletableFuture<T>> work) {
        var operation = new Operation(this);
        var result = new CompletableFuture<T>();
        result.whenComplete((value, failure) -> operation.end());
        Futures.forward(Futures.attempt(() -> work.apply(operation.joinTrace())), result);
        return result;
    }

    Metadata traceHeaders() {
        var headers = new Metadata();
        String value = Texts.header(traceparent.get(), "the traceparent");
        if (!value.isEmpty()) {
            headers.put(TRACEPARENT, value);
        }
        return headers;
    }

    <Q, A> ClientCall<Q, A> newCall(MethodDescriptor<Q, A> method) {
        // Otherwise gRPC repeats its last failure, for up to two minutes, without trying to connect.
        if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
            channel.enterIdle();
        }
        return channel.newCall(method, CallOptions.DEFAULT);
    }

    private static ChannelCredentials credentials(Address address, @Nullable Path authority) {
        if (authority == null) {
            return address.isSecure() ? TlsChannelCredentials.create() : InsecureChannelCredentials.create();
        }
        if (!address.isSecure()) {
            throw new InvalidInputException("an authority is given, but " + address + " is plain text; use https://");
        }
        try {
            byte[] pem = Files.readAllBytes(authority);
            if (CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem))
                    .isEmpty()) {
                throw new CertificateException("the file has no certificate");
            }
            return TlsChannelCredentials.newBuilder()
                    .trustManager(new ByteArrayInputStream(pem))
                    .build();
        } catch (IOException | CertificateException failure) {
            throw new InvalidInputException("cannot read the authority " + authority + ": " + failure, failure);
        }
    }
}
