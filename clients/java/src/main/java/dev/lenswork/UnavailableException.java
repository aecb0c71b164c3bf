package dev.lenswork;

import dev.lenswork.v1.ErrorReason;
import org.jspecify.annotations.Nullable;

/** The server cannot be reached, is not trusted, or cannot work just now. The same call may succeed later. */
public final class UnavailableException extends LensworkException {
    private static final long serialVersionUID = 1;

    UnavailableException(String message, @Nullable Throwable cause) {
        super(ErrorReason.ERROR_REASON_UNAVAILABLE_VALUE, message, cause);
    }
}
