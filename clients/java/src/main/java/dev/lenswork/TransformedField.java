package dev.lenswork;

import org.jspecify.annotations.Nullable;

/**
 * One field of a record.
 *
 * @param name its name in the DSA's output
 * @param type its type as a DSA writes it, such as "text" or "decimal(10,2)"
 * @param value its text, or null for NULL
 */
public record TransformedField(
        String name, String type, @Nullable String value) {
    /** {@return whether the field is NULL, which empty text is not} */
    public boolean isNull() {
        return value == null;
    }
}
