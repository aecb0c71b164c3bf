package dev.lenswork;

import dev.lenswork.v1.ErrorReason;
import org.jspecify.annotations.Nullable;

/** The results are not there yet: ask again, or wait for them. */
public final class JobNotCompletedException extends LensworkException {
    private static final long serialVersionUID = 1;

    JobNotCompletedException(String message, @Nullable Throwable cause) {
        super(ErrorReason.ERROR_REASON_JOB_NOT_COMPLETED_VALUE, message, cause);
    }
}
