package dev.lenswork;

import dev.lenswork.v1.ErrorReason;
import org.jspecify.annotations.Nullable;

/** An option, a parameter or the input is wrong. */
public final class InvalidInputException extends LensworkException {
    private static final long serialVersionUID = 1;

    InvalidInputException(String message) {
        this(message, null);
    }

    InvalidInputException(String message, @Nullable Throwable cause) {
        super(ErrorReason.ERROR_REASON_INVALID_INPUT_VALUE, message, cause);
    }
}
