package dev.lenswork;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.rpc.ErrorInfo;
import com.google.rpc.RetryInfo;
import dev.lenswork.v1.ErrorReason;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.protobuf.StatusProto;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Turns what gRPC reports into exceptions, and tells which are worth another try. */
final class Failures {
    private Failures() {}

    static LensworkException of(Status status, Metadata trailers, Address address) {
        Optional<ErrorInfo> info = detail(status, trailers, ErrorInfo.class)
                .filter(it -> it.getDomain().equals("lenswork"));
        if (info.isPresent()) {
            int code = Integer.parseInt(info.get().getMetadataOrThrow("number"));
            var failure = LensworkException.of(code, Objects.toString(status.getDescription(), ""), null);
            failure.retryDelay = detail(status, trailers, RetryInfo.class)
                    .map(RetryInfo::getRetryDelay)
                    .map(delay -> Duration.ofSeconds(delay.getSeconds(), delay.getNanos()))
                    .orElse(Duration.ZERO);
            return failure.about(Long.parseLong(info.get().getMetadataOrDefault("job_id", "0")));
        }
        // Without a reason it comes from the connection, a proxy or gRPC itself.
        ErrorReason reason = switch (status.getCode()) {
            case UNAUTHENTICATED -> ErrorReason.ERROR_REASON_UNAUTHENTICATED;
            case PERMISSION_DENIED -> ErrorReason.ERROR_REASON_PERMISSION_DENIED;
            case UNIMPLEMENTED -> ErrorReason.ERROR_REASON_CALL_NOT_FOUND;
            case OUT_OF_RANGE, RESOURCE_EXHAUSTED -> ErrorReason.ERROR_REASON_LIMIT_EXCEEDED;
            default -> ErrorReason.ERROR_REASON_UNAVAILABLE;
        };
        String message = "the call to " + address + " failed: " + explain(status);
        return LensworkException.of(reason.getNumber(), message, status.asException());
    }

    static boolean isTransient(Throwable failure) {
        return isOverload(failure)
                || failure instanceof UnavailableException && !isUntrusted(failure) && !isSilence(failure);
    }

    static boolean isOverload(Throwable failure) {
        return has(failure, ErrorReason.ERROR_REASON_OVERLOADED);
    }

    static boolean has(Throwable failure, ErrorReason reason) {
        return unwrap(failure) instanceof LensworkException known && known.reason() == reason;
    }

    static Duration retryDelay(Throwable failure) {
        return failure instanceof LensworkException known ? known.retryDelay : Duration.ZERO;
    }

    static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    private static boolean isSilence(Throwable failure) {
        return failure.getCause() instanceof TimeoutException;
    }

    private static boolean isUntrusted(Throwable failure) {
        return causes(failure).anyMatch(CertificateException.class::isInstance);
    }

    private static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause);
    }

    private static String explain(Status status) {
        Throwable cause = status.getCause();
        if (cause == null) {
            return Objects.toString(status.getDescription(), status.getCode().name());
        }
        Throwable root = causes(cause).reduce((outer, inner) -> inner).orElseThrow();
        String detail = Objects.toString(root.getMessage(), root.getClass().getSimpleName());
        if (isUntrusted(cause)) {
            return "its certificate is not trusted (" + detail
                    + "); check the host's name and the builder's `authority`";
        }
        // The transport says these two in hexadecimal, and its exception classes are not ours to name.
        if (detail.startsWith("not an SSL/TLS record")) {
            return "it does not speak TLS; if it is plain text, use http://";
        }
        if (detail.startsWith("First received frame was not SETTINGS")) {
            return "it does not speak gRPC in this way; check the port, and use https:// if it has TLS";
        }
        return detail;
    }

    private static <T extends Message> Optional<T> detail(Status status, Metadata trailers, Class<T> kind) {
        try {
            for (Any detail :
                    StatusProto.fromStatusAndTrailers(status, trailers).getDetailsList()) {
                if (detail.is(kind)) {
                    return Optional.of(detail.unpack(kind));
                }
            }
            return Optional.empty();
        } catch (InvalidProtocolBufferException | IllegalArgumentException garbled) {
            return Optional.empty();
        }
    }
}
