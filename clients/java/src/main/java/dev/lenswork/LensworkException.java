package dev.lenswork;

import dev.lenswork.v1.ErrorReason;
import java.time.Duration;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A call or a job failed. The reasons that programs most often handle have subclasses. */
public class LensworkException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The number of the reason. */
    private final int code;

    /** The job concerned, or 0. */
    private long jobId;

    /** How long an overloaded server wants to be left alone. */
    Duration retryDelay = Duration.ZERO;

    LensworkException(int code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    static LensworkException of(int code, String message, @Nullable Throwable cause) {
        return switch (code) {
            case ErrorReason.ERROR_REASON_JOB_NOT_COMPLETED_VALUE -> new JobNotCompletedException(message, cause);
            case ErrorReason.ERROR_REASON_JOB_FAILED_VALUE -> new JobFailedException(message, cause);
            case ErrorReason.ERROR_REASON_INVALID_INPUT_VALUE -> new InvalidInputException(message, cause);
            case ErrorReason.ERROR_REASON_UNAVAILABLE_VALUE -> new UnavailableException(message, cause);
            default -> new LensworkException(code, message, cause);
        };
    }

    LensworkException about(long job) {
        jobId = job;
        return this;
    }

    /** {@return the number of the reason, which is the same in every client and never changes} */
    public int code() {
        return code;
    }

    /** {@return the reason, or {@code UNRECOGNIZED} for one that is newer than this client} */
    public ErrorReason reason() {
        return Objects.requireNonNullElse(ErrorReason.forNumber(code), ErrorReason.UNRECOGNIZED);
    }

    /** {@return the job concerned, if any. After a failed {@code run}, it leads to the job's log and results} */
    public OptionalLong jobId() {
        return jobId == 0 ? OptionalLong.empty() : OptionalLong.of(jobId);
    }
}
