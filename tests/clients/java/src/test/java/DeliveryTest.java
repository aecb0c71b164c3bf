import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.lenswork.JobFailedException;
import dev.lenswork.LensworkException;
import dev.lenswork.TransformServer;
import dev.lenswork.v1.ErrorReason;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DeliveryTest {
    @AutoClose
    final TransformServer server = new TransformServer(System.getProperty("lenswork.office"));

    @Test
    void aRunGivesTheOnlyOutputThatIsNotDelivered() {
        assertEquals(List.of("a"), Checks.ids(server.run("both", List.of(List.of("a", "1")))));
    }

    @Test
    void twoThatAreNotDeliveredNeedAName() {
        var failure = assertThrows(LensworkException.class, () -> server.run("split", List.of(List.of("a", "1"))));
        assertEquals(ErrorReason.ERROR_REASON_MULTIPLE_OUTPUTS, failure.reason());
    }

    @Test
    void aJobThatFailsSaysWhy() {
        Checks.assertSays(
                "many",
                assertThrows(JobFailedException.class, () -> server.run("both", List.of(List.of("a", "many")))));
    }
}
