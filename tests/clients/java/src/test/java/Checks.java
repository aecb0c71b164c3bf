import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lenswork.InvalidInputException;
import dev.lenswork.TransformServer;
import dev.lenswork.TransformedRecord;
import dev.lenswork.TransformedRecords;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.function.Executable;

/** What the tests share. */
final class Checks {
    private Checks() {}

    /** A client of the real server that test_java.py has started. */
    static TransformServer realServer() {
        return new TransformServer(System.getProperty("lenswork.server"));
    }

    static List<String> ids(TransformedRecords records) {
        return records.stream().map(TransformedRecord::id).toList();
    }

    static <T extends Throwable> T failureOf(CompletableFuture<?> future, Class<T> type) {
        return assertInstanceOf(
                type, assertThrows(ExecutionException.class, future::get).getCause());
    }

    static void assertSays(String words, Throwable failure) {
        assertTrue(failure.getMessage().contains(words), failure.getMessage());
    }

    static InvalidInputException assertRefused(String words, Executable call) {
        var failure = assertThrows(InvalidInputException.class, call);
        assertSays(words, failure);
        return failure;
    }
}
