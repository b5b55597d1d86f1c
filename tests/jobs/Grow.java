import java.util.ArrayList;

/** Grows until an allocation fails. With an argument, it only says that it started. */
public class Grow {
    public static void main(String[] arguments) {
        System.out.println("java started");
        ArrayList<byte[]> chunks = new ArrayList<>();
        while (arguments.length == 0)
            chunks.add(new byte[200_000]);
    }
}
