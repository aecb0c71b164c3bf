import bsh.EvalError;
import bsh.Interpreter;
import bsh.TargetError;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.text.ParseException;
import java.text.SimpleDateFormat;
import java.util.Arrays;
import java.util.Date;
import java.util.HexFormat;
import java.util.Locale;
import java.util.TimeZone;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.time.DateUtils;

/**
 * Answers questions with BeanShell, commons-lang3 and Java itself. A question is a line of fields, each the hex of
 * its UTF-8. Its answer is a line of hex too, which for an exception spells "!" and the class.
 */
public final class Oracle {
    private static final HexFormat HEX = HexFormat.of();

    private Oracle() {}

    /** A script's {@code out}. */
    public static final class Output {
        private final StringBuilder text = new StringBuilder();

        Output() {}

        public void print(Object value) {
            text.append(value);
        }
    }

    public static void main(String[] arguments) throws IOException {
        Locale.setDefault(Locale.US);
        var questions = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var answers = new StringBuilder();
        for (String line; (line = questions.readLine()) != null; ) {
            String[] fields = line.split(" ", -1);
            Arrays.setAll(fields, at -> new String(HEX.parseHex(fields[at]), StandardCharsets.UTF_8));
            answers.append(HEX.formatHex(answer(fields).getBytes(StandardCharsets.UTF_8))).append('\n');
        }
        System.out.print(answers);
    }

    private static String answer(String[] fields) {
        try {
            return switch (fields[0]) {
                case "script" -> script(fields[1]);
                case "string" -> string(fields[1], Arrays.copyOfRange(fields, 2, fields.length));
                default -> date(fields[0], fields[1], fields[2], fields[3]);
            };
        } catch (TargetError error) {
            return thrown(error.getTarget());
        } catch (InvocationTargetException error) {
            return thrown(error.getCause());
        } catch (ParseException error) {
            return thrown(error);
        } catch (EvalError | ReflectiveOperationException error) {
            return "the question is wrong: " + error;
        }
    }

    private static String thrown(Throwable error) {
        return "!" + error.getClass().getSimpleName();
    }

    private static String script(String source) throws EvalError {
        var interpreter = new Interpreter();
        var out = new Output();
        interpreter.set("out", out);
        interpreter.eval(source);
        return out.text.toString();
    }

    /** Each argument starts with its type: i for an int, s a string, n null, a an array with "|" between items. */
    private static String string(String name, String[] written) throws ReflectiveOperationException {
        Object[] values = new Object[written.length];
        Class<?>[] types = new Class<?>[written.length];
        for (int at = 0; at < written.length; at++) {
            String rest = written[at].substring(1);
            values[at] = switch (written[at].charAt(0)) {
                case 'i' -> Integer.valueOf(rest);
                case 's' -> rest;
                case 'a' -> Arrays.stream(rest.split("\\|", -1))
                        .map(item -> item.equals("n") ? null : item.substring(1))
                        .toArray(String[]::new);
                default -> null;
            };
            types[at] = values[at] == null ? String.class : values[at].getClass();
            types[at] = types[at] == Integer.class ? int.class : types[at];
        }
        for (Method method : StringUtils.class.getMethods()) {
            if (method.getName().equals(name) && takes(method.getParameterTypes(), types)) {
                Object result = method.invoke(null, values);
                return result instanceof String[] parts ? parts.length + Arrays.toString(parts) : "" + result;
            }
        }
        throw new NoSuchMethodException(name + Arrays.toString(types));
    }

    private static boolean takes(Class<?>[] wanted, Class<?>[] given) {
        boolean fits = wanted.length == given.length;
        for (int at = 0; fits && at < wanted.length; at++) {
            fits = wanted[at].isAssignableFrom(given[at]);
        }
        return fits;
    }

    private static String date(String what, String zone, String subject, String argument)
            throws ParseException, ReflectiveOperationException {
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        if (what.equals("parse")) {
            return "" + new SimpleDateFormat(argument).parse(subject).getTime();
        }
        var date = new Date(Long.parseLong(subject));
        if (what.equals("format")) {
            return new SimpleDateFormat(argument).format(date);
        }
        Method add = DateUtils.class.getMethod(what, Date.class, int.class);
        return "" + ((Date) add.invoke(null, date, Integer.valueOf(argument))).getTime();
    }
}
