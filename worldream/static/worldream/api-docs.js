const domNode = document.getElementById("reference");

SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  deepLinking: true,
  docExpansion: "none",
  validatorUrl: null, // or it would send the schema to another host
});
