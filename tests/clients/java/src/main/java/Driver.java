import dev.lenswork.Job;
import dev.lenswork.JobStep;
import dev.lenswork.LensworkException;
import dev.lenswork.Review;
import dev.lenswork.ReviewRow;
import dev.lenswork.TransformServer;
import dev.lenswork.TransformedField;
import dev.lenswork.TransformedRecord;
import dev.lenswork.TransformedRecords;
import dev.lenswork.v1.Decision;
import dev.lenswork.v1.Delivery;
import dev.lenswork.v1.Dsa;
import dev.lenswork.v1.Field;
import dev.lenswork.v1.Output;
import dev.lenswork.v1.Variable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Runs the conformance suite: {@code Driver blocking|async SCRIPT}. The suite's README.md has the commands. */
public final class Driver {
    private static final Pattern ESCAPE = Pattern.compile("\\\\u(\\p{XDigit}{4})");

    private final boolean isAsync;
    private final List<String> lines = new ArrayList<>();
    private final List<List<String>> records = new ArrayList<>();
    private final Map<String, ReviewRow> rows = new HashMap<>();
    private final ThreadLocal<String> traceparent = new ThreadLocal<>();
    private TransformServer server;
    private Job job;
    private long id;
    private TransformedRecords results;
    private Review review;
    private String message = "";

    private Driver(boolean isAsync) {
        this.isAsync = isAsync;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        var driver = new Driver(arguments[0].equals("async"));
        List<String> script = Files.readAllLines(Path.of(arguments[1]));
        String scenario = "";
        int failed = 0;
        for (int line = 0; line < script.size(); line += 2) {
            List<String> call = parse(script.get(line));
            List<String> expected = parse(script.get(line + 1));
            scenario = call.get(0).equals("scenario") ? call.get(1) : scenario;
            List<String> answer = driver.answer(call.get(0), call.subList(1, call.size()));
            if (!answer.equals(expected)) {
                failed++;
                System.out.printf(
                        "%s: %s gave %s, not %s; last error: %s%n",
                        scenario, call.get(0), answer, expected, driver.message);
            }
        }
        System.out.println(script.size() / 2 - failed + " passed, " + failed + " failed");
    }

    private static List<String> parse(String line) {
        return line.equals("<none>") ? List.of() : map(Arrays.asList(line.split("\t", -1)), Driver::unescape);
    }

    private static String unescape(String value) {
        if (value.equals("<null>")) {
            return null;
        }
        return ESCAPE.matcher(value)
                .replaceAll(unit -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(unit.group(1), 16))));
    }

    private List<String> answer(String command, List<String> given) throws InterruptedException {
        try {
            return map(perform(command, given), value -> value == null ? null : value.toString());
        } catch (LensworkException failure) {
            message = failure.getMessage();
            return List.of("error", Integer.toString(failure.code()));
        } catch (NoSuchElementException missing) {
            return List.of("missing");
        }
    }

    private List<?> perform(String command, List<String> given) throws InterruptedException {
        String first = given.isEmpty() ? "" : given.get(0);
        return switch (command) {
            case "start", "start_arr", "start_db" -> start(command, given);
            case "job_id" -> List.of(id);
            case "results" -> keep(readOnlyOutput(Boolean.parseBoolean(first)));
            case "step_results" -> keep(readStep(first, Boolean.parseBoolean(given.get(1))));
            case "poll_results" -> keep(poll());
            case "records" -> map(results.items(), TransformedRecord::tabSepResult);
            case "fields" -> map(recordAt(Integer.parseInt(first)).items(), TransformedField::value);
            case "names" -> map(recordAt(Integer.parseInt(first)).items(), TransformedField::name);
            case "item" -> List.of(results.item(first).tabSepResult());
            case "check_numbered" -> List.of(countNumbered(first));
            case "steps" -> map(steps(), step -> step.name() + ":" + step.isOutputStep() + ":" + step.isCompleted());
            case "results_of_steps" -> resultsOfSteps();
            case "job_state" -> List.of(job.isDone(), job.isResultsRetrieved());
            case "wait_idle" -> List.of(waitIdle());
            case "step_states" -> map(steps(), step -> step.name() + ":" + word(step.state()));
            case "deliveries" -> map(deliveries(), this::describe);
            case "delivery_tries" -> tries(deliveries().get(0));
            case "reviews" ->
                map(reviews(first.equals("all")), it -> it.dsa() + ":" + it.step() + ":" + word(it.state()));
            case "review" -> keep(getReview(first).setReviewer(given.get(1)));
            case "review_state" ->
                List.of(word(review.state()), review.rowCount(), review.approvedCount(), review.rejectedCount());
            case "rows" -> map(readRows(first.equals("undecided")), this::keep);
            case "row_values" -> rows.get(first).record().values();
            case "row_original" -> rows.get(first).original().values();
            case "row_field" -> List.of(rows.get(first).get(given.get(1)));
            case "row_decision" -> decisionOf(rows.get(first));
            case "history" -> map(either(review::history, review::historyAsync), Driver::describe);
            case "dsas" -> map(either(server::getProcessMaps, server::getProcessMapsAsync), Dsa::getName);
            case "dsa" -> describe(either(() -> server.getProcessMap(first), () -> server.getProcessMapAsync(first)));
            case "get_variable", "set_variable", "reset_variable" -> variable(command, first, given);
            case "ping" -> List.of(either(server::ping, server::pingAsync));
            case "message_has" -> List.of(message.contains(first));
            default -> {
                change(command, first, given);
                yield List.of();
            }
        };
    }

    private void change(String command, String first, List<String> given) {
        switch (command) {
            case "scenario" -> {
                forgetInput();
                id = 0;
                results = null;
            }
            case "server" -> connect(first, given.get(1), given.get(2), Long.parseLong(given.get(3)));
            case "set" -> set(first, given.get(1));
            case "trace" -> traceparent.set(first);
            case "param" -> job.setParam(first, given.get(1));
            case "line" -> lines.add(first);
            case "record" -> records.add(given);
            case "lines_numbered" ->
                IntStream.rangeClosed(1, Integer.parseInt(first)).forEach(row -> lines.add(row + "\t" + given.get(1)));
            case "use_id" -> id = Long.parseLong(first);
            case "get_job" -> job = getJob();
            case "wait_done" -> {
                job = getJob();
                either(job::waitUntilDone, job::waitUntilDoneAsync);
            }
            case "cancel" -> either(() -> getJob().cancel(), () -> getJob().cancelAsync());
            case "retry" -> either(() -> getJob().retry(), () -> getJob().retryAsync());
            case "delete" -> delete(getJob());
            case "read_row" -> keep(readRow(review, first));
            case "approve", "reject", "undo", "edit" -> decide(command, rows.get(first), given);
            case "reject_as" ->
                decide("reject", readRow(getReview(null).setReviewer(first), given.get(1)), given.subList(1, 3));
            case "rest" -> decideRest(first, given.get(1));
            default -> throw new IllegalArgumentException("there is no command " + command);
        }
    }

    private void connect(String url, String token, String authority, long seconds) {
        if (server != null) {
            server.close();
        }
        server = TransformServer.builder(url)
                .token(token)
                .traceparent(traceparent::get)
                .authority(authority.isEmpty() ? null : Path.of(authority))
                .timeout(Duration.ofSeconds(seconds))
                .build();
        job = new Job(server);
    }

    private void delete(Job found) {
        either(
                () -> {
                    found.delete();
                    return null;
                },
                found::deleteAsync);
    }

    private void set(String option, String value) {
        switch (option) {
            case "separator" -> job.setSeparatorChar(value);
            case "filter_data" -> job.setFilterData(Boolean.parseBoolean(value));
            case "email" -> job.setEmail(value);
            case "ftp" -> job.setFtp(value);
            case "plan_time" -> job.setPlanTime(value.isEmpty() ? null : Instant.parse(value));
            default -> throw new IllegalArgumentException("there is no option " + option);
        }
    }

    private List<String> start(String command, List<String> given) {
        String priority = given.get(0);
        String description = given.get(1);
        String dsa = given.get(2);
        String locale = given.get(3);
        List<String> values = given.subList(4, given.size());
        try {
            id = switch (command) {
                case "start" ->
                    either(
                            () -> job.start(priority, description, dsa, records, locale),
                            () -> job.startAsync(priority, description, dsa, records, locale));
                case "start_arr" ->
                    either(
                            () -> job.startArr(priority, description, dsa, lines, locale),
                            () -> job.startArrAsync(priority, description, dsa, lines, locale));
                default ->
                    either(
                            () -> job.startDb(priority, description, dsa, values, locale),
                            () -> job.startDbAsync(priority, description, dsa, values, locale));
            };
            return List.of("started");
        } finally {
            forgetInput();
        }
    }

    private List<?> variable(String command, String name, List<String> given) {
        Map<String, String> per = new HashMap<>();
        for (int place = command.equals("set_variable") ? 2 : 1; place < given.size(); place += 2) {
            per.put(given.get(place), given.get(place + 1));
        }
        Variable variable = switch (command) {
            case "get_variable" ->
                either(() -> server.getVariable(name, per), () -> server.getVariableAsync(name, per));
            case "set_variable" ->
                either(
                        () -> server.setVariable(name, per, given.get(1)),
                        () -> server.setVariableAsync(name, per, given.get(1)));
            default -> either(() -> server.resetVariable(name, per), () -> server.resetVariableAsync(name, per));
        };
        return List.of(variable.getValue(), variable.getIsDefault());
    }

    private String waitIdle() throws InterruptedException {
        while (true) {
            String state = word(either(job::status, job::statusAsync).state());
            if (!state.equals("queued") && !state.equals("running")) {
                return state;
            }
            Thread.sleep(20);
        }
    }

    private List<Delivery> deliveries() {
        return either(job::deliveries, () -> job.statusAsync().thenApply(status -> status.deliveries()));
    }

    private String describe(Delivery delivery) {
        message = delivery.getError();
        return String.join(
                ":",
                delivery.getStep(),
                word(delivery.getState()),
                String.join(",", delivery.getEmailList()),
                delivery.getFtp());
    }

    private static List<?> tries(Delivery delivery) {
        return List.of(String.join(",", delivery.getFilesList()), delivery.getAttempts(), delivery.getError());
    }

    private List<Review> reviews(boolean all) {
        return either(() -> server.listReviews(100, all), () -> server.listReviewsAsync(100, all));
    }

    private Review getReview(String step) {
        return either(() -> server.getReview(id, step), () -> server.getReviewAsync(id, step));
    }

    private List<String> keep(Review found) {
        review = found;
        rows.clear();
        return List.of(found.step(), found.instructions(), String.join(",", found.editableFields()));
    }

    private long keep(ReviewRow row) {
        rows.put(Long.toString(row.number()), row);
        return row.number();
    }

    private List<ReviewRow> readRows(boolean onlyUndecided) {
        return either(() -> review.rows(onlyUndecided), () -> review.rowsAsync(onlyUndecided));
    }

    private ReviewRow readRow(Review from, String number) {
        return either(() -> from.row(Long.parseLong(number)), () -> from.rowAsync(Long.parseLong(number)));
    }

    private void decide(String command, ReviewRow row, List<String> given) {
        String note = given.get(1);
        Map<String, String> values = new HashMap<>();
        for (int place = 2; place < given.size(); place += 2) {
            values.put(given.get(place), given.get(place + 1));
        }
        switch (command) {
            case "approve" -> either(() -> row.approve(note), () -> row.approveAsync(note));
            case "reject" -> either(() -> row.reject(note), () -> row.rejectAsync(note));
            case "undo" -> either(() -> row.undo(note), () -> row.undoAsync(note));
            default -> either(() -> row.edit(values, note), () -> row.editAsync(values, note));
        }
    }

    private void decideRest(String verdict, String note) {
        if (verdict.equals("approved")) {
            either(() -> review.approveRest(note), () -> review.approveRestAsync(note));
        } else {
            either(() -> review.rejectRest(note), () -> review.rejectRestAsync(note));
        }
    }

    private static List<?> decisionOf(ReviewRow row) {
        return List.of(word(row.verdict()), row.reviewer(), row.note(), row.revision());
    }

    private static String describe(Decision decision) {
        List<String> ranges = map(decision.getRowsList(), range -> range.getFirst() + "-" + range.getLast());
        List<String> edits = map(
                decision.getEditsList(),
                edit -> edit.getField() + "=" + (edit.hasValue() ? edit.getValue() : "<null>"));
        return String.join(
                ":",
                Long.toString(decision.getRevision()),
                word(decision.getVerdict()),
                decision.getReviewer(),
                decision.getNote(),
                String.join(",", ranges),
                String.join(",", edits));
    }

    private static String word(Enum<?> value) {
        return value.name().replaceFirst("^([A-Z]+_STATE|VERDICT)_", "").toLowerCase(Locale.ROOT);
    }

    private void forgetInput() {
        lines.clear();
        records.clear();
    }

    private Job getJob() {
        return either(() -> server.getJob(id), () -> server.getJobAsync(id));
    }

    private List<JobStep> steps() {
        return either(job::steps, () -> job.statusAsync().thenApply(status -> status.steps()));
    }

    private TransformedRecords readOnlyOutput(boolean wait) {
        return either(() -> job.getResultData(id, wait), () -> job.getResultDataAsync(id, wait));
    }

    private TransformedRecords readStep(String step, boolean wait) {
        return either(() -> job.getResultStepData(id, step, wait), () -> job.getResultStepDataAsync(id, step, wait));
    }

    private TransformedRecords poll() throws InterruptedException {
        while (true) {
            try {
                return readOnlyOutput(false);
            } catch (LensworkException failure) {
                if (failure.code() != Job.JOB_NOT_COMPLETED) {
                    throw failure;
                }
                Thread.sleep(100);
            }
        }
    }

    private List<String> resultsOfSteps() {
        return steps().stream()
                .filter(step -> step.isOutputStep() && step.isCompleted())
                .map(step -> step.name() + ":" + resultsOf(step).count())
                .toList();
    }

    private TransformedRecords resultsOf(JobStep step) {
        return either(() -> step.getResults(server, true), () -> step.getResultsAsync(server, true));
    }

    private List<Integer> keep(TransformedRecords read) {
        results = read;
        return List.of(read.count());
    }

    private TransformedRecord recordAt(int place) {
        return results.items().get(place - 1);
    }

    private long countNumbered(String text) {
        return IntStream.rangeClosed(1, results.count())
                .filter(row -> results.item(row) == recordAt(row))
                .filter(row -> recordAt(row).values().equals(List.of(Integer.toString(row), text)))
                .count();
    }

    private static List<String> describe(Dsa dsa) {
        return List.of(
                dsa.getName(),
                dsa.getDescription(),
                String.join(",", map(dsa.getInputFieldsList(), Field::getName)),
                String.join(",", map(dsa.getOutputsList(), Output::getName)),
                String.join(",", dsa.getConnectionsList()));
    }

    private <T> T either(Supplier<T> blocking, Supplier<CompletableFuture<T>> async) {
        try {
            return isAsync ? async.get().join() : blocking.get();
        } catch (CompletionException failure) {
            throw (RuntimeException) failure.getCause();
        }
    }

    private static <T, R> List<R> map(List<T> values, Function<? super T, R> function) {
        return values.stream().map(function).toList();
    }
}
