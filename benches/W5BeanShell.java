import bsh.EvalError;
import bsh.Interpreter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Runs a tag for each row, and prints the seconds and the result. With "text" the fields are pasted
 * into it, as ODI does. With "method" it is parsed once, which is the best that BeanShell can do.
 */
final class W5BeanShell {
  private W5BeanShell() {}

  public static void main(String[] arguments) throws IOException, EvalError {
    String tag = arguments[2];
    List<String> lines = Files.readAllLines(Path.of(arguments[3]));
    Interpreter shell = new Interpreter();
    shell.eval(arguments[1]);
    String body = tag.replace("\"#description\"", "description").replace("#quantity", "quantity");
    shell.eval("each(quantity, description) {" + body + "}");
    bsh.This global = (bsh.This) shell.eval("global");

    long start = System.nanoTime();
    for (String line : lines.subList(1, lines.size())) {
      String[] fields = line.split("\t");
      if (arguments[0].equals("text")) {
        shell.eval(tag.replace("#quantity", fields[0]).replace("#description", fields[1]));
      } else {
        global.invokeMethod("each", new Object[] {Integer.valueOf(fields[0]), fields[1]});
      }
    }
    System.out.println((System.nanoTime() - start) / 1e9);
    System.out.println(shell.get("total") + "\t" + shell.get("large"));
  }
}
