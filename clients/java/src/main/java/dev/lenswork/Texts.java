package dev.lenswork;

import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Refuses text that cannot be sent as it is. */
final class Texts {
    private Texts() {}

    /** For a setting, where null means none. */
    static String optional(@Nullable String text, String name) {
        return text == null ? "" : required(text, () -> name);
    }

    static Map<String, String> params(Map<String, String> params) {
        params.forEach((name, value) -> {
            required(name, () -> "a parameter's name");
            required(value, () -> "the parameter " + name);
        });
        return params;
    }

    /** Protobuf would send half of a surrogate pair as a question mark. */
    static String required(@Nullable String text, Supplier<String> place) {
        if (text == null) {
            throw new InvalidInputException(place.get() + " is null");
        }
        for (int index = 0; index < text.length(); index++) {
            if (Character.isSurrogate(text.charAt(index))) {
                if (text.codePointAt(index) <= Character.MAX_VALUE) {
                    throw new InvalidInputException("%s is not Unicode: character %s is half of a surrogate pair"
                            .formatted(place.get(), index + 1));
                }
                index++;
            }
        }
        return text;
    }

    static String requestId(String given) {
        return given.isEmpty() ? UUID.randomUUID().toString() : given;
    }

    /** The message leaves the text out, since it may be a secret. */
    static String header(@Nullable String text, String what) {
        String stripped = text == null ? "" : text.strip();
        if (!stripped.matches("\\p{Graph}*")) {
            throw new InvalidInputException(what + " holds a space, or a character that is not printable ASCII");
        }
        return stripped;
    }
}
