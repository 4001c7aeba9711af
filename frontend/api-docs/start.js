SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  // By default, Swagger UI sends the schema's URL to an external validator.
  validatorUrl: null,
  // This header lets a signed-in user send a request without an API key.
  requestInterceptor(request) {
    request.headers["X-Requested-With"] = "Headscarp";
    return request;
  },
});
