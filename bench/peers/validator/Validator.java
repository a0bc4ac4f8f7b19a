import ca.uhn.fhir.context.FhirContext;
import ca.uhn.fhir.context.support.DefaultProfileValidationSupport;
import ca.uhn.fhir.validation.FhirValidator;
import ca.uhn.fhir.validation.ResultSeverityEnum;
import ca.uhn.fhir.validation.SingleValidationMessage;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.hl7.fhir.common.hapi.validation.support.CommonCodeSystemsTerminologyService;
import org.hl7.fhir.common.hapi.validation.support.InMemoryTerminologyServerValidationSupport;
import org.hl7.fhir.common.hapi.validation.support.PrePopulatedValidationSupport;
import org.hl7.fhir.common.hapi.validation.support.ValidationSupportChain;
import org.hl7.fhir.common.hapi.validation.validator.FhirInstanceValidator;
import org.hl7.fhir.utilities.npm.NpmPackage;

/**
 * HAPI's R4 validator, offline. For each resource on a line of stdin, prints a line with its errors as JSON. Each argument
 * is the path of a FHIR package whose profiles it then knows.
 */
public final class Validator {
  public record Issue(String id, String location, String message) {}

  private static boolean isError(SingleValidationMessage message) {
    return message.getSeverity().ordinal() >= ResultSeverityEnum.ERROR.ordinal();
  }

  private static void load(String path, FhirContext context, PrePopulatedValidationSupport packages) throws Exception {
    try (InputStream file = new FileInputStream(path)) {
      NpmPackage contents = NpmPackage.fromPackage(file);
      for (String name : contents.listResources("StructureDefinition", "ValueSet", "CodeSystem"))
        packages.addResource(context.newJsonParser().parseResource(contents.loadResource(name)));
    }
  }

  public static void main(String[] args) throws Exception {
    FhirContext context = FhirContext.forR4();
    PrePopulatedValidationSupport packages = new PrePopulatedValidationSupport(context);
    for (String path : args) load(path, context, packages);
    FhirInstanceValidator module = new FhirInstanceValidator(new ValidationSupportChain(
        packages,
        new DefaultProfileValidationSupport(context),
        new CommonCodeSystemsTerminologyService(context),
        new InMemoryTerminologyServerValidationSupport(context)));
    FhirValidator validator = context.newValidator().registerValidatorModule(module);
    ObjectMapper json = new ObjectMapper();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      List<Issue> issues = validator.validateWithResult(line).getMessages().stream()
          .filter(Validator::isError)
          .map(message -> new Issue(message.getMessageId(), message.getLocationString(), message.getMessage()))
          .toList();
      System.out.println(json.writeValueAsString(issues));
    }
  }
}
