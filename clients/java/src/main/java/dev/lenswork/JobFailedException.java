package dev.lenswork;

import dev.lenswork.v1.ErrorReason;
import org.jspecify.annotations.Nullable;

/** The job failed. The message names the step, the row and the cause. */
public final class JobFailedException extends LensworkException {
    private static final long serialVersionUID = 1;

    JobFailedException(String message, @Nullable Throwable cause) {
        super(ErrorReason.ERROR_REASON_JOB_FAILED_VALUE, message, cause);
    }
}
