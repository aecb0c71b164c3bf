import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lenswork.Job;
import dev.lenswork.TransformServer;
import dev.lenswork.v1.Schedule;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SchedulesTest {
    @AutoClose
    final TransformServer server = new TransformServer(System.getProperty("lenswork.scheduling"));

    private List<String> outputsOf(List<Long> jobs) {
        return jobs.stream()
                .flatMap(id -> Checks.ids(new Job(server).getResultData(id, true)).stream())
                .toList();
    }

    @Test
    void anEventStartsAJobOnceForEachRequestId() {
        List<Long> jobs = server.publishEvent("orders", "bolts", "java");
        assertEquals(List.of("bolts"), outputsOf(jobs));
        assertEquals(jobs, server.publishEvent("orders", "bolts", "java"));
        assertNotEquals(server.publishEvent("orders", null, null), server.publishEvent("orders", null, null));
    }

    @Test
    void aScheduleIsListedPausedResumedAndBackfilled() {
        assertTrue(server.pauseSchedule("yearly").getPaused());
        assertEquals(
                List.of(true),
                server.listSchedules().stream().map(Schedule::getPaused).toList());
        assertFalse(server.resumeSchedule("yearly").getPaused());
        assertEquals(List.of("2001", "2002"), outputsOf(server.backfill("yearly", "2001-01-01", "2002-01-01")));
    }
}
